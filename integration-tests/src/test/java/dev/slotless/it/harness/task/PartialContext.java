package dev.slotless.it.harness.task;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;

/**
 * Makes a task's context from an object that has only some of its methods. No class could implement the interface for
 * both Kafka 3.9 and 4, since 4.1 added a method whose return type 3.9 lacks.
 */
final class PartialContext {
    private PartialContext() {}

    static <T> T of(Class<T> type, Object methods) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    try {
                        return methods.getClass()
                                .getMethod(method.getName(), method.getParameterTypes())
                                .invoke(methods, arguments);
                    } catch (NoSuchMethodException e) {
                        throw new UnsupportedOperationException("The tests' context has no " + method, e);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }
}
