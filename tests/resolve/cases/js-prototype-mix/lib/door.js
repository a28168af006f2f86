var door = (exports = module.exports = {});

exports.shut = function () {};
