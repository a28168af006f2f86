namespace Bakery.Finishing;

public static class Glazes
{
    public static Loaf Glaze(this Loaf loaf) => loaf;

    public static string Glaze(this string name) => name;
}
