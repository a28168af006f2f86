namespace Bakery;

public partial class Oven
{
    public async Task Run()
    {
        Heat(220);
        foreach (var loaf in await Bake())
        {
            loaf.Glaze()
                .Slice();
        }
    }
}
