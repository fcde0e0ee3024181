import { load } from "flatrun";
import "../../sums.js";

answerWithSums(load);
