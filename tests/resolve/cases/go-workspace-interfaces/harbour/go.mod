module example.test/harbour

replace example.test/charts => ../maps
