function Oven() {
  this.door = require("./door");
}

Oven.prototype.heat = function () {
  this.door.shut();
  return this;
};

module.exports = Oven;
