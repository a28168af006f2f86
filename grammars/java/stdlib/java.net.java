package java.net;

import java.io.*;

final class URI implements Comparable<URI>, Serializable { static URI create(String text); URI resolve(Object other); URL toURL(); String getPath(); String getHost(); String getScheme(); int getPort(); }
final class URL implements Serializable { URI toURI(); InputStream openStream(); String toExternalForm(); String getPath(); String getHost(); String getProtocol(); int getPort(); }
