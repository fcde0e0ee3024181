// It defines a global, as sums.js does.

/** Gives the first tokens of the tiny language model's answer. */
globalThis.runTalk = async (loadLanguageModel, source, options) => {
  const model = await loadLanguageModel(source, options);
  const tokens = [];
  const talk = [{ role: "user", content: "Hi" }];
  for await (const { token } of model.generate(talk, { maxTokens: 5 })) tokens.push(token);
  model.dispose();
  return tokens;
};
