import { FlatrunError } from "../../js/errors.ts";

/** A bad file may be refused, with an error that is not `internal`. Anything else is a finding. */
export function allowRefusal(error) {
  if (!(error instanceof FlatrunError) || error.code === "internal") throw error;
}
