import { load } from "../node_modules/flatrun/dist/flatrun.mjs";
import "../sums.js";

answerWithSums(load);
