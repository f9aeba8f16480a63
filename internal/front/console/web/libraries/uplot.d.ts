export * from "../../_tools/libraries/uplot.js";
