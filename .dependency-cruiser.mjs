// What may import what in js/. An import of types alone counts too.
export default {
  forbidden: [
    {
      name: "no-import-cycle",
      severity: "error",
      from: {},
      to: { circular: true },
    },
    {
      name: "binding-knows-no-host",
      severity: "error",
      from: { path: "^js/binding/" },
      to: { path: "^js/(native|runtime|webgpu)/" },
    },
    {
      name: "addresses-stay-in-the-runtime",
      severity: "error",
      from: { pathNot: "^js/(native|runtime|webgpu)/" },
      to: {
        path: "^js/runtime/(exports|heap|interpreter-handle|lease|reply|runtime|tensor)\\.ts$",
      },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsConfig: { fileName: "tsconfig.json" },
    tsPreCompilationDeps: true,
  },
};
