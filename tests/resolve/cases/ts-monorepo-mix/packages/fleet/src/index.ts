export * from "./ships.js";
export { Dock as Berth } from "./dock.js";
