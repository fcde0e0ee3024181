// Decides which steps share a dispatch. Working backwards, a step joins the group of its readers
// if that spares a trip through memory: a map is computed where it is read, and a kernel gets the
// elementwise maps that follow it as its epilogue.
import { type Data, isMap, isUniform } from "./value.js";

export interface Group {
  /** What the dispatch stores. */
  output: Data;
  /** What it computes, the output included. */
  members: Set<Data>;
  /** The one member that is no map. */
  kernel: Data | undefined;
  /** What it loads. */
  inputs: Set<Data>;
}

interface Member {
  group: Group;
  /** Its element i is read only for the output's element i. */
  isAligned: boolean;
  /** How many times its code appears once every call is inlined. */
  copies: number;
}

// These keep shaders quick to compile.
const MAX_COPIES = 4;
const MAX_FORMULAS = 48;

const formulasOf = (members: readonly Data[]): number =>
  members.reduce((sum, { step }) => sum + (step!.formulas ?? 1), 0);

const loadsOf = ({ step }: Data): Data[] =>
  step!.inputs.map(({ data }) => data).filter((data) => !isUniform(data));

function joined(
  data: Data,
  readers: readonly Data[],
  members: Map<Data, Member>,
  maxInputs: number,
): Member | undefined {
  const { group } = members.get(readers[0])!;
  let [isAligned, copies] = [true, 0];
  for (const reader of readers) {
    const [member, reading] = [members.get(reader)!, reader.step!];
    const isReadOnce = reading.inputs.every(
      (input) => input.data !== data || reading.inlines?.includes(input),
    );
    if (member.group !== group || !isReadOnce) return undefined;
    isAligned &&= member.isAligned && isMap(reading) && reading.isElementwise === true;
    copies += member.copies;
  }
  const step = data.step!;
  const fits = isMap(step) ? copies <= MAX_COPIES : isAligned && !group.kernel && !step.overwrites;
  const hasRoom =
    new Set([...group.inputs, ...loadsOf(data)]).size - 1 <= maxInputs &&
    formulasOf([...group.members, data]) <= MAX_FORMULAS;
  return fits && hasRoom ? { group, isAligned, copies } : undefined;
}

/** `results` are in an order in which they can be computed. Those that nobody needs are dropped. */
export function fuse(
  results: readonly Data[],
  exported: ReadonlySet<Data>,
  maxInputs: number,
): Group[] {
  const groups: Group[] = [];
  const members = new Map<Data, Member>();
  const readers = new Map<Data, Data[]>();
  for (const data of [...results].reverse()) {
    const own = readers.get(data);
    if (!own && !exported.has(data)) continue;
    let member = exported.has(data) ? undefined : joined(data, own!, members, maxInputs);
    if (!member) {
      groups.push({ output: data, members: new Set(), kernel: undefined, inputs: new Set() });
      member = { group: groups.at(-1)!, isAligned: true, copies: 1 };
    }
    members.set(data, member);
    const { group } = member;
    group.members.add(data);
    group.inputs.delete(data);
    if (!isMap(data.step!)) group.kernel = data;
    for (const input of loadsOf(data)) {
      group.inputs.add(input);
      if (!readers.get(input)?.push(data)) readers.set(input, [data]);
    }
  }
  return groups.reverse();
}
