// What passes between the page and the engine. docs/output.md describes the report.

interface Quote { file: string | null; line: number; text: string }

interface Finding {
  cause: string;
  severity: "error" | "slow" | "warning" | "harmless";
  title: string;
  evidence: string[];
  lines: Quote[];
  why: string | null;
  fix: string;
  needs: string[];
  verify: string | null;
  avoid: string[];
  could_be: string[];
  follows_from: string | null;
  runs_ago: number;
}

interface Unchecked { check: string; reason: string | null; command: string | null }

interface Report {
  findings: Finding[];
  unchecked: Unchecked[];
  unexplained: string[];
  unexplained_lines: Quote[];
  failure: { title: string; lines: Quote[]; runs_ago: number } | null;
  next_steps: string[];
  lines_read: number;
  context: { targets: string[]; system: string | null; app_title: string | null };
}

interface Answer { report: Report; markdown: string; excerpt: Quote[] }
interface Refusal { error: string }
interface Choices { gpu: string; system: string; application: string }
interface Job { module: WebAssembly.Module; log: Blob; words: string[] }

interface EngineExports extends WebAssembly.Exports {
  memory: WebAssembly.Memory;
  malloc(size: number): number;
  _initialize(): void;
  gfxvet_explain(...words: number[]): void;
}

declare const ENGINE_GZIP_BASE64: string;

// Browsers have these, but TypeScript's library for pages does not list them.
declare class FileReaderSync { readAsArrayBuffer(blob: Blob): ArrayBuffer }
declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "gzip");
}
