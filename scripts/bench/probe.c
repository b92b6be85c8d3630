/*
 * A JVMTI agent that measures other agents from outside. Load it after them.
 *
 * With no option, it stamps each GC event twice: in an environment older than theirs, and in a younger one.
 * At exit it prints two medians over the later half of the pauses, in microseconds: the time spent in the
 * callbacks between its two, and the whole pause.
 * With the option `compile`, it only receives CompiledMethodLoad, and with `names` also asks JVMTI for the names.
 * With `sleep`, a thread does nothing but wake as often as our writer does.
 */
#include <jvmti.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#define MAX_PAUSES 200000

static JavaVM *vm;
static long began, stamped, between;
static long gaps[MAX_PAUSES], pauses[MAX_PAUSES];
static int count, wants_names;

static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static void JNICALL early_start(jvmtiEnv *env) { began = stamped = now(); }
static void JNICALL late_start(jvmtiEnv *env) { between = now() - stamped; }
static void JNICALL early_finish(jvmtiEnv *env) { stamped = now(); }

static void JNICALL late_finish(jvmtiEnv *env) {
    long ended = now();
    if (count < MAX_PAUSES) {
        gaps[count] = between + ended - stamped;
        pauses[count++] = ended - began;
    }
}

static void JNICALL compiled(jvmtiEnv *env, jmethodID method, jint size, const void *code, jint map_length,
                             const jvmtiAddrLocationMap *map, const void *info) {
    jclass holder;
    char *names[3] = {0};
    if (!wants_names) return;
    (*env)->GetMethodName(env, method, &names[0], &names[1], NULL);
    (*env)->GetMethodDeclaringClass(env, method, &holder);
    (*env)->GetClassSignature(env, holder, &names[2], NULL);
    for (int i = 0; i < 3; i++) (*env)->Deallocate(env, (unsigned char *)names[i]);
}

static void *doze(void *unused) {
    prctl(PR_SET_NAME, "jvmpulse-probe");
    for (;;) nanosleep(&(struct timespec){.tv_nsec = 160000000}, NULL);
}

static void subscribe(jvmtiCapabilities capabilities, jvmtiEventCallbacks callbacks, jvmtiEvent one, jvmtiEvent other) {
    jvmtiEnv *env;
    (*vm)->GetEnv(vm, (void **)&env, JVMTI_VERSION_1_2);
    (*env)->AddCapabilities(env, &capabilities);
    (*env)->SetEventCallbacks(env, &callbacks, sizeof callbacks);
    (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, one, NULL);
    (*env)->SetEventNotificationMode(env, JVMTI_ENABLE, other, NULL);
}

static void watch_gc(jvmtiEventGarbageCollectionStart start, jvmtiEventGarbageCollectionFinish finish) {
    subscribe((jvmtiCapabilities){.can_generate_garbage_collection_events = 1},
              (jvmtiEventCallbacks){.GarbageCollectionStart = start, .GarbageCollectionFinish = finish},
              JVMTI_EVENT_GARBAGE_COLLECTION_START, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH);
}

static int compare(const void *a, const void *b) { return (*(long *)a > *(long *)b) - (*(long *)a < *(long *)b); }

static double later_median(long *nanos) {
    int half = count / 2;
    qsort(nanos + half, count - half, sizeof *nanos, compare);
    return nanos[half + (count - half) / 2] / 1e3;
}

static void JNICALL initialised(jvmtiEnv *env, JNIEnv *jni, jthread thread) { watch_gc(late_start, late_finish); }

static void JNICALL dying(jvmtiEnv *env, JNIEnv *jni) {
    printf("probe %.3f %.3f %d\n", later_median(gaps), later_median(pauses), count);
    fflush(stdout);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *loading, char *options, void *reserved) {
    vm = loading;
    if (options != NULL && strcmp(options, "sleep") == 0) {
        pthread_t thread;
        return pthread_create(&thread, NULL, doze, NULL);
    } else if (options != NULL) {
        wants_names = strcmp(options, "names") == 0;
        subscribe((jvmtiCapabilities){.can_generate_compiled_method_load_events = 1},
                  (jvmtiEventCallbacks){.CompiledMethodLoad = compiled}, JVMTI_EVENT_COMPILED_METHOD_LOAD,
                  JVMTI_EVENT_COMPILED_METHOD_LOAD);
    } else {
        watch_gc(early_start, early_finish);
        subscribe((jvmtiCapabilities){0}, (jvmtiEventCallbacks){.VMInit = initialised, .VMDeath = dying},
                  JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH);
    }
    return JNI_OK;
}
