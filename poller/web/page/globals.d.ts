// dygraph.min.js is a classic script.
declare const Dygraph: typeof import("dygraphs").default;
