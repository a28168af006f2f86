const { Grill } = require("./lib/grill");

/** @param {*} pan */
function cook(pan) {
  new Grill().heat().clean();
  pan.heat();
  chime();
}
