export * from "../../_tools/libraries/codemirror.js";
