var Kitchen = {};

function chime() {}
