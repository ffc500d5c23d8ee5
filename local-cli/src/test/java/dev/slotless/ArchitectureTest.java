package dev.slotless;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

/** It stands in this module because no other has the main code of all on its classpath. */
class ArchitectureTest {
    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.slotless");

    @Test
    void everyModuleIsChecked() {
        assertThat(MAIN.getPackage("dev.slotless").getSubpackages())
                .extracting(part -> part.getRelativeName())
                .contains("record", "source", "sink", "cli", "cluster", "bench");
    }

    @Test
    void theSourcesPackagesFormNoCycle() {
        slices().matching("dev.slotless.(**)")
                .should()
                .beFreeOfCycles()
                .check(MAIN.that(JavaClass.Predicates.resideInAPackage("dev.slotless.source..")));
    }

    @Test
    void noTwoTopLevelTypesShareAName() {
        assertThat(MAIN.stream()
                        .filter(JavaClass::isTopLevelClass)
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.equals("package-info")))
                .doesNotHaveDuplicates();
    }

    @Test
    void whatCanBeThrownIsNamedException() {
        classes()
                .that()
                .areAssignableTo(Throwable.class)
                .should()
                .haveSimpleNameEndingWith("Exception")
                .check(MAIN);
    }
}
