global using Bakery.Goods;
