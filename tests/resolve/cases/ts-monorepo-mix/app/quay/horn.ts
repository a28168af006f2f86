import "fleet";

declare module "fleet" {
  interface Ship {
    hoot(): void;
  }
}

export const timetable = {
  next: async () => new (await import("fleet")).Ferry(),
  board() {},
};
