import type { ErrorCode } from "../errors.js";

export const EXIT = { ok: 0, departs: 1, usage: 2, file: 3, model: 4, run: 5, bug: 70 } as const;

export const EXIT_BY_ERROR: Record<ErrorCode, number> = {
  invalid_input: EXIT.usage,
  fetch: EXIT.file,
  invalid_model: EXIT.model,
  unsupported: EXIT.model,
  run_failed: EXIT.run,
  state_lost: EXIT.run,
  limit: EXIT.run,
  timeout: EXIT.run,
  aborted: EXIT.run,
  busy: EXIT.run,
  backend: EXIT.run,
  disposed: EXIT.bug,
  internal: EXIT.bug,
};

export const EXIT_HELP = `
Exit codes:
  ${EXIT.ok}   success
  ${EXIT.departs}   compare found a difference
  ${EXIT.usage}   a wrong argument or input
  ${EXIT.file}   a file or a port could not be opened
  ${EXIT.model}   the model is damaged, or needs what flatrun lacks
  ${EXIT.run}   the run failed, or passed a limit
  ${EXIT.bug}  a bug in flatrun`;
