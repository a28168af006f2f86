namespace Bakery;

public partial class Oven
{
    private void Heat(double degrees)
    {
    }

    private Task<List<Loaf>> Bake() => Task.FromResult(new List<Loaf>());
}
