importScripts("../sums.js", "../node_modules/flatrun/dist/flatrun.min.js");

answerWithSums(flatrun.load);
