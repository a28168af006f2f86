const util = require("util");
const Oven = require("./oven");

function Grill() {}
util.inherits(Grill, Oven);

Oven.prototype.clean = function () {};

exports.Grill = Grill;
