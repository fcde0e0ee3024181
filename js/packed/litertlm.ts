// The header of a .litertlm bundle, which says where its graphs, tokenizer and settings are.
import { FlatrunError, quoteAll } from "../errors.js";
import { Table } from "./table.js";

/** A mark, a version and the end of the header come before the header's FlatBuffer. */
export const PREAMBLE_BYTES = 32;
const MAJOR_VERSION = 1;

// The slots of each table's fields.
const ROOT = { sections: 1 };
const SECTION = { pairs: 0, begin: 1, end: 2, kind: 3 };
const PAIR = { key: 0, type: 1, value: 2 };
const STRING_VALUE = 9;

export const GRAPH_KIND = 3;
/** The graph that reads a prompt and gives the next token's scores. */
export const DECODER = "prefill_decode";

export interface Section {
  kind: number;
  /** Of a graph: its part in the model, such as "embedder". */
  name: string;
  begin: number;
  end: number;
  /** The processors that a graph was made for, with commas between them. */
  backends: string | undefined;
}

export const damagedBundle = (problem: string): FlatrunError =>
  new FlatrunError("invalid_model", `the bundle ${problem}`);

export const isLitertlm = (file: Uint8Array): boolean =>
  String.fromCharCode(...file.subarray(0, 8)) === "LITERTLM";

/** A .task bundle names its graphs in the same way. */
export const graphName = (type: string): string => type.toLowerCase().replace("tf_lite_", "");

function readSection(section: Table): Section {
  const pairs = section.tables(SECTION.pairs).filter((it) => it.byte(PAIR.type) === STRING_VALUE);
  const text = (key: string): string | undefined =>
    pairs
      .find((pair) => pair.text(PAIR.key) === key)
      ?.table(PAIR.value)
      ?.text(0);
  return {
    kind: section.byte(SECTION.kind),
    name: graphName(text("model_type") ?? DECODER),
    begin: section.uint64(SECTION.begin),
    end: section.uint64(SECTION.end),
    backends: text("backend_constraint"),
  };
}

/** Google's web and GPU bundles hold weights for a hand-written engine, in place of a graph. */
const isOrdinary = ({ name, backends = "cpu" }: Section): boolean =>
  !name.startsWith("artisan") && /\b[cg]pu\b/i.test(backends);

/** `start` holds the header at least. Graphs that only one engine or chip can run are left out. */
export function readSections(start: Uint8Array): Section[] {
  let sections: Section[];
  if (start[8] > MAJOR_VERSION) {
    throw new FlatrunError("unsupported", `the bundle is of version ${start[8]}, which is too new`);
  }
  try {
    const list = Table.root(start.subarray(PREAMBLE_BYTES)).table(ROOT.sections);
    sections = list!.tables(0).map(readSection);
  } catch {
    throw damagedBundle("has a damaged header");
  }
  sections.sort((a, b) => a.begin - b.begin);
  if (sections.some(({ begin, end }, i) => end < begin || begin < (sections[i - 1]?.end ?? 0))) {
    throw damagedBundle("has sections that overlap");
  }
  const graphs = sections.filter(({ kind }) => kind === GRAPH_KIND);
  if (graphs.some(isOrdinary))
    return sections.filter((it) => it.kind !== GRAPH_KIND || isOrdinary(it));
  const others = quoteAll(graphs.map(({ name, backends }) => `${name} for ${backends ?? "a GPU"}`));
  const reason = others && `, only what one engine or chip can run: ${others}`;
  throw new FlatrunError("unsupported", `the bundle holds no ordinary .tflite graph${reason}`);
}

/** Views of a whole bundle's graphs, by name. */
export function graphsIn(file: Uint8Array): Map<string, Uint8Array> {
  const graphs = readSections(file).filter(({ kind }) => kind === GRAPH_KIND);
  if (graphs.at(-1)!.end > file.length) throw damagedBundle(`is cut short (${file.length} bytes)`);
  return new Map(graphs.map(({ name, begin, end }) => [name, file.subarray(begin, end)]));
}
