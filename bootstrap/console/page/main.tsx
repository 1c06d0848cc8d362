import { createRoot } from 'react-dom/client';
import { App } from './app.js';
import { follow } from './store.js';
import 'uplot/dist/uPlot.min.css';
import './style.css';

follow();
createRoot(document.getElementById('app')!).render(<App />);
