Kitchen.time = function () {
  chime();
};
