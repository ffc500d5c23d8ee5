package dev.slotless.it.harness;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.parallel.Isolated;

/** For a class whose tests stop or kill shared servers. They run alone, and what they leave down is started again. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Isolated
@ExtendWith(Disruptive.Repair.class)
public @interface Disruptive {
    /** Keeps one failure from spreading to the tests that follow. */
    final class Repair implements AfterEachCallback {
        @Override
        public void afterEach(ExtensionContext context) {
            Stack.repair();
        }
    }
}
