export class Ship {
  moor(): this {
    return this;
  }
}

export class Ferry extends Ship {
  board() {}
}
