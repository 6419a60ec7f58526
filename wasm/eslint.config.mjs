import js from "@eslint/js";

const globals = { TextDecoder: "readonly", TextEncoder: "readonly", WebAssembly: "readonly" };

export default [js.configs.recommended, { languageOptions: { globals } }];
