// What a person does on the playground.

const TYPES = { svg: "image/svg+xml", txt: "text/plain", wav: "audio/wav" };

/** Drops files, given as bytes or text by name, on the page. */
export async function drop(page, files) {
  const entries = Object.entries(files).map(([name, content]) => [
    name,
    Buffer.from(content).toString("base64"),
    TYPES[name.split(".").at(-1)],
  ]);
  const dataTransfer = await page.evaluateHandle((entries) => {
    const transfer = new DataTransfer();
    for (const [name, base64, type] of entries) {
      transfer.items.add(new File([Uint8Array.fromBase64(base64)], name, { type }));
    }
    return transfer;
  }, entries);
  await page.dispatchEvent("main", "drop", { dataTransfer });
}

/** Waits for the trial to end, and gives its error, or "". */
export async function outcome(page) {
  await page
    .getByRole("status")
    .getByText(/Done|Failed/)
    .waitFor();
  return page.textContent("#error");
}

/** Does something, and expects the trial that follows to end well. */
export async function succeed(page, action) {
  await action;
  expect(await outcome(page)).toBe("");
}

export async function typeIn(field, text) {
  await field.fill(text);
  await field.blur();
}

/** The cells of a panel's table, without its headings. */
export const rowsOf = (page, panel) =>
  page
    .locator(`#${panel} tr:has(td)`)
    .evaluateAll((rows) => rows.map(({ cells }) => [...cells].map((it) => it.textContent)));

/** The first values of each output. */
export const previewsOf = (page) => page.locator("#outputs summary code").allTextContents();

/** A picture of 200 x 100 pixels, whose left quarter may have another colour. */
export const picture = (colour, left = colour) =>
  '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="100">' +
  `<rect width="200" height="100" fill="${colour}"/><rect width="50" height="100" fill="${left}"/></svg>`;
