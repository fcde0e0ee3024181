import { FlatrunError } from "../errors.js";

export const invalidModel = (message: string): FlatrunError =>
  new FlatrunError("invalid_model", message);

export const unsupported = (message: string): FlatrunError =>
  new FlatrunError("unsupported", message);
