import type { Command } from 'commander';
import { commandTo } from './pause.js';

export const command = (): Command => commandTo('resume');
