export * from "../../_tools/libraries/dagre.js";
