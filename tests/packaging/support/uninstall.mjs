import { rm } from "node:fs/promises";

export default () => rm(process.env.FLATRUN_TEST_PROJECT, { recursive: true });
