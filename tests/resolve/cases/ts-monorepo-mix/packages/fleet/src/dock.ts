import type { Ship } from "./ships.js";

export class Dock<T extends Ship> {
  constructor(private ships: T[]) {}

  each(visit: (ship: T) => void) {
    this.ships.forEach((ship) => visit(ship.moor()));
  }
}
