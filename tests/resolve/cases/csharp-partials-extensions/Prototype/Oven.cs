namespace Bakery;

public partial class Oven
{
    private void Heat(int degrees)
    {
    }
}
