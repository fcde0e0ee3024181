// Third-party C and C++ sources, pinned by checksum in Debian's pool and by commit upstream.
import { createHash } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { outputOf, run, ToolError } from "../lib/process.mjs";
import { cached } from "./cache.mjs";

/**
 * @typedef {object} Source
 * @property {string} name
 * @property {string} archive Its path under pool/main of a Debian mirror.
 * @property {string} sha256
 * @property {number} depth How many folders the archive wraps its files in.
 * @property {string} repository
 * @property {string} commit
 */

/** @type {readonly Source[]} */
const SOURCES = [
  {
    name: "xnnpack",
    archive: "x/xnnpack/xnnpack_0.0~git20241108.4ea82e5.orig.tar.xz",
    sha256: "90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99",
    depth: 0,
    repository: "https://github.com/google/XNNPACK",
    commit: "4ea82e595b36106653175dcb04b2aa532660d0d8",
  },
  {
    name: "pthreadpool",
    archive: "p/pthreadpool/pthreadpool_0.0~git20240616.560c60d.orig.tar.xz",
    sha256: "4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708",
    depth: 1,
    repository: "https://github.com/Maratyszcza/pthreadpool",
    commit: "560c60d342a76076f0557a3946924c6478470044",
  },
  {
    name: "fxdiv",
    archive: "f/fxdiv/fxdiv_0.0~git20200417.b408327.orig.tar.xz",
    sha256: "7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b",
    depth: 1,
    repository: "https://github.com/Maratyszcza/FXdiv",
    commit: "b408327ac2a15ec3e43352421954f5b1967701d1",
  },
  {
    name: "farmhash",
    archive: "f/farmhash/farmhash_0~git20190513.0d859a8.orig.tar.xz",
    sha256: "e2fc97337d22a598d1b35697c20a9a9c638abccff2793e2cab12d01eec5bc496",
    depth: 1,
    repository: "https://github.com/google/farmhash",
    commit: "0d859a811870d10f53a594927d0d0b97573ad06d",
  },
  // The last release in Debian that needs no Abseil.
  {
    name: "re2",
    archive: "r/re2/re2_20220601+dfsg.orig.tar.xz",
    sha256: "3bc61251da3b0b97be40a8a127818c517c62516e4eda11fc901d29496663df54",
    depth: 1,
    repository: "https://github.com/google/re2",
    commit: "5723bb8950318135ed9cf4fc76bed988a087f536",
  },
  // Debian strips that one of its Unicode tables, so they come from a later release.
  {
    name: "re2_tables",
    archive: "r/re2/re2_20240702.orig.tar.gz",
    sha256: "eb2df807c781601c14a260a507a5bb4509be1ee626024cb45acbd57cb9d4032b",
    depth: 1,
    repository: "https://github.com/google/re2",
    commit: "6dcd83d60f7944926bfd308cc13979fc53dd69ca",
  },
  {
    name: "googletest",
    archive: "g/googletest/googletest_1.16.0.orig.tar.gz",
    sha256: "2f54382b5d13d6cd0be2afc524f1e510d37f8ba78c2d439c5bea64ef37e30d01",
    depth: 1,
    repository: "https://github.com/google/googletest",
    commit: "6910c9d9165801d8827d628cb72eb7ea9dd538c5",
  },
];

/** The CMake variable, and after `FLATRUN_` the environment's, that names a source's folder. */
const variableOf = (/** @type {Source} */ source) => `${source.name.toUpperCase()}_DIR`;

/** The Debian mirrors in apt's configuration, which it knows even before `apt-get update`. */
function debianMirrors() {
  const query = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"];
  const repositories = new Set(outputOf("apt-get", query)?.split("\n"));
  return [...repositories].filter((uri) => /^https?:.*\/debian\/$/.test(uri));
}

/**
 * @param {string} mirror
 * @param {Source} source
 * @param {string} folder
 */
async function unpackFromDebian(mirror, source, folder) {
  const response = await fetch(`${mirror}pool/main/${source.archive}`);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const bytes = new Uint8Array(await response.arrayBuffer());
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  if (sha256 !== source.sha256) throw new Error(`its SHA-256 is ${sha256}, not ${source.sha256}`);
  const archive = join(folder, "download.tar");
  await writeFile(archive, bytes);
  await run("tar", ["-xf", archive, "-C", folder, `--strip-components=${source.depth}`]);
  await rm(archive);
}

/**
 * @param {Source} source
 * @param {string} folder
 */
async function cloneUpstream({ repository, commit }, folder) {
  await run("git", ["-C", folder, "init", "--quiet"]);
  await run("git", ["-C", folder, "fetch", "--quiet", "--depth=1", repository, commit]);
  await run("git", ["-C", folder, "checkout", "--quiet", commit]);
}

/**
 * @param {Source} source
 * @param {string} folder
 */
async function download(source, folder) {
  await mkdir(folder);
  for (const mirror of debianMirrors()) {
    try {
      return await unpackFromDebian(mirror, source, folder);
    } catch (error) {
      console.error(`${mirror} did not supply ${source.name}: ${String(error)}`);
    }
  }
  await cloneUpstream(source, folder).catch(() => {
    throw new ToolError(
      `Could not download ${source.name}. Check the network, or set FLATRUN_${variableOf(source)} ` +
        `to a checkout of ${source.repository} at ${source.commit}.`,
    );
  });
}

/** The folder of each source, by its CMake variable. */
export async function findSources() {
  /** @type {Record<string, string>} */
  const folders = {};
  for (const source of SOURCES) {
    const given = process.env[`FLATRUN_${variableOf(source)}`];
    folders[variableOf(source)] = given
      ? resolve(given)
      : await cached(`${source.name}-${source.commit.slice(0, 7)}`, (it) => download(source, it));
  }
  return folders;
}
