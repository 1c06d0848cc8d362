import type { JsonObject } from '../../protocols/json/value.js';

/** One object from a file, as `kubectl apply` would send it. */
export interface Manifest {
  readonly object: JsonObject & { apiVersion: string; kind: string };
  readonly file: string;
  /**
   * The line of the field at a JSON Pointer, or of its nearest parent that exists. `lineInText` counts from 1 within
   * a string, and is followed where the file keeps that string's lines, as in a `|` block.
   */
  lineOf(pointer: string, lineInText?: number): number;
}

/** Why part of a file could not be understood. */
export interface ReadProblem {
  readonly file: string;
  readonly line: number;
  readonly message: string;
}

export interface ReadResult {
  readonly manifests: Manifest[];
  readonly problems: ReadProblem[];
}

/** A fault at a known line. It costs the document or file that it is in, and nothing else. */
export class Malformed extends Error {
  constructor(
    readonly line: number,
    message: string,
  ) {
    super(message);
  }
}
