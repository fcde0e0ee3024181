import { loadLanguageModel } from "flatrun/text";
import "../talk.js";

const options = JSON.parse(process.argv[2]);
console.log(JSON.stringify(await runTalk(loadLanguageModel, "tiny.litertlm", options)));
