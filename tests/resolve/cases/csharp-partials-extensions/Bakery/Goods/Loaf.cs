namespace Bakery.Goods;

public record Loaf(int Grams)
{
    public void Slice()
    {
    }
}
