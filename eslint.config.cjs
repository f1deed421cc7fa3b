// CommonJS, so that scripts/lint-js can keep the packages outside the repository.
const js = require("@eslint/js");

module.exports = [js.configs.recommended, { languageOptions: { globals: { atob: "readonly", btoa: "readonly" } } }];
