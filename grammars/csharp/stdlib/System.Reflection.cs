namespace System.Reflection;

interface ICustomAttributeProvider { object[] GetCustomAttributes(params object[] a); }
class Assembly : ICustomAttributeProvider { string FullName; Type[] GetTypes(); AssemblyName GetName(); }
class MemberInfo : ICustomAttributeProvider { string Name; Type DeclaringType; }
class MethodBase : MemberInfo { ParameterInfo[] GetParameters(); object Invoke(params object[] a); }
class MethodInfo : MethodBase { Type ReturnType; MethodInfo MakeGenericMethod(params Type[] a); }
class ConstructorInfo : MethodBase {}
class PropertyInfo : MemberInfo { Type PropertyType; object GetValue(params object[] a); MethodInfo GetGetMethod(params bool[] a); MethodInfo GetSetMethod(params bool[] a); }
class EventInfo : MemberInfo { Type EventHandlerType; }
sealed class AssemblyName { string Name, FullName; }
class FieldInfo : MemberInfo { Type FieldType; object GetValue(object owner); }
class ParameterInfo : ICustomAttributeProvider { string Name; Type ParameterType; }
static class CustomAttributeExtensions {
    static T GetCustomAttribute<T>(this ICustomAttributeProvider owner, params bool[] a); static IEnumerable<T> GetCustomAttributes<T>(this ICustomAttributeProvider owner, params bool[] a);
}
