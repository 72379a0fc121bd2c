package dev.baler.nativeimage;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Constructor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.graalvm.nativeimage.hosted.Feature.FeatureAccess;
import org.graalvm.nativeimage.hosted.RuntimeJNIAccess;
import org.graalvm.nativeimage.hosted.RuntimeReflection;
import org.graalvm.nativeimage.hosted.RuntimeResourceAccess;

/**
 * Puts classes and files into the image, chosen by regular expressions over the class path. An
 * expression that matches nothing fails the build, so a library's upgrade cannot quietly undo it.
 */
final class Image {
  private static final String CLASS = ".class";

  private final ClassLoader loader;
  private final List<String> files = new ArrayList<>();

  Image(FeatureAccess access) {
    loader = access.getApplicationClassLoader();
    for (Path jar : access.getApplicationClassPath()) {
      if (Files.isRegularFile(jar)) {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
          zip.stream().filter(e -> !e.isDirectory()).map(ZipEntry::getName).forEach(files::add);
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
    }
  }

  /** The classes whose paths match, as in {@code org/example/Outer\$\w+}. */
  List<Class<?>> classes(String... patterns) {
    List<Class<?>> classes = new ArrayList<>();
    for (String pattern : patterns) {
      for (String file : matching("(" + pattern + ")" + Pattern.quote(CLASS))) {
        classes.add(load(file.substring(0, file.length() - CLASS.length()).replace('/', '.')));
      }
    }
    return classes;
  }

  /** These are found by name and constructed. */
  void constructors(String... patterns) {
    classes(patterns).forEach(Image::constructors);
  }

  /** These are also read and filled field by field. */
  void fields(String... patterns) {
    for (Class<?> type : classes(patterns)) {
      constructors(type);
      RuntimeReflection.registerAllDeclaredFields(type);
      RuntimeReflection.register(type.getDeclaredFields());
    }
  }

  /** These also have their methods called by name. */
  void members(String... patterns) {
    fields(patterns);
    for (Class<?> type : classes(patterns)) {
      RuntimeReflection.registerAllDeclaredMethods(type);
      RuntimeReflection.registerAllMethods(type);
      RuntimeReflection.register(type.getDeclaredMethods());
    }
  }

  /** These are reached from C. */
  void jni(String... patterns) {
    for (Class<?> type : classes(patterns)) {
      RuntimeJNIAccess.register(type);
      RuntimeJNIAccess.register(type.getDeclaredConstructors());
      RuntimeJNIAccess.register(type.getDeclaredFields());
      RuntimeJNIAccess.register(type.getDeclaredMethods());
    }
  }

  void resources(String... patterns) {
    for (String pattern : patterns) {
      for (String file : matching(pattern)) {
        RuntimeResourceAccess.addResource(loader.getUnnamedModule(), file);
      }
    }
  }

  private static void constructors(Class<?> type) {
    Constructor<?>[] constructors = type.getDeclaredConstructors();
    RuntimeReflection.register(type);
    RuntimeReflection.registerAllDeclaredConstructors(type);
    RuntimeReflection.registerAllConstructors(type);
    RuntimeReflection.register(constructors);
  }

  private List<String> matching(String pattern) {
    List<String> found =
        files.stream().filter(Pattern.compile(pattern).asMatchPredicate()).distinct().toList();
    if (found.isEmpty()) {
      throw new IllegalStateException("nothing on the class path matches " + pattern);
    }
    return found;
  }

  private Class<?> load(String name) {
    try {
      return Class.forName(name, false, loader);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }
}
