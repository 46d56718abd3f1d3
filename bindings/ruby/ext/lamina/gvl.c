/* Running the library's calls without the Global VM Lock, and stopping them for an interrupt.
 *
 * When Ruby has an interrupt waiting, the library's check takes the GVL and lets Ruby handle it. If
 * that raises or kills, the jump is held until the call has ended. Otherwise the call goes on. */
#include "binding.h"

/* It needs ruby.h. */
#include <ruby/thread.h>

/* Ruby exports it, for Fiddle, but only its latest headers declare it. */
int ruby_thread_has_gvl_p(void); /* NOLINT(readability-redundant-declaration) */

enum { BETWEEN_LOOKS = 20000000 /* nanoseconds */ };

typedef struct {
  Step step;
  void* const* arguments;
  VALUE thread;
  lam_error* error;
  bool is_done;
  int jump;       /* the state for rb_jump_tag, or 0 */
  VALUE cause;    /* its exception, or Ruby's own record of a `throw` or a kill */
  bool keeps_gvl; /* the jump has left the thread with the GVL */
} Job;

/* Returns whether `body` jumped. Any jump ends with the GVL, and replaces an earlier one. */
static bool hold_jump(Job* job, VALUE (*body)(VALUE)) {
  int state = 0;
  rb_protect(body, (VALUE)job, &state);
  if (state == 0) return false;
  job->jump = state;
  job->cause = rb_errinfo();
  return true;
}

/* Ruby keeps the cause in `$!`, where a trap that has rescued something since has left nil. */
NORETURN(static void resume_jump(const Job* job));
static void resume_jump(const Job* job) {
  if (rb_errinfo() == job->cause) rb_jump_tag(job->jump);
  if (RB_TYPE_P(job->cause, T_OBJECT)) rb_exc_raise(job->cause);
  rb_raise(rb_eLocalJumpError, "a trap ran before the `throw` that stopped Lamina could arrive");
}

static VALUE handle_interrupts(VALUE job) {
  rb_thread_check_ints();
  return Qnil;
}

static void* handle_with_gvl(void* job) {
  hold_jump(job, handle_interrupts);
  return NULL;
}

static VALUE visit_ruby(VALUE job) {
  rb_thread_call_with_gvl(handle_with_gvl, (void*)job);
  return Qnil;
}

static lam_bool goes_on(void* context) {
  Job* job = context;
  if (job->jump != 0) return false;
  /* With the GVL, this is a short call that a kernel written in Ruby has made. */
  if (!rb_thread_interrupted(job->thread) || ruby_thread_has_gvl_p()) return true;
  /* Ruby handles interrupts again just before it gives the GVL back, and nothing masks a trap
   * there. Its jump would go through the library. Ruby documents no way to catch it, but rb_protect
   * needs no GVL to start: it only links a jump buffer into this thread's own state. */
  job->keeps_gvl = hold_jump(job, visit_ruby);
  return job->jump == 0;
}

static void* perform(void* context) {
  Job* job = context;
  lam_interrupt interrupt = {goes_on, job, BETWEEN_LOOKS};
  lam_interrupt_swap(&interrupt);
  job->error = job->step(job->arguments);
  lam_interrupt_swap(&interrupt);
  job->is_done = true;
  if (job->jump != 0) lam_error_release(job->error);
  /* Returning would take the GVL a second time. */
  if (job->keeps_gvl) resume_jump(job);
  return NULL;
}

lam_error* run_once(bool is_long, Step step, void* const* arguments) {
  if (!is_long) return step(arguments);
  Job job = {.step = step, .arguments = arguments, .thread = rb_thread_current()};
  for (;;) {
    /* With RB_NOGVL_INTR_FAIL, Ruby skips the job if an interrupt waits, and raises nothing. */
    rb_nogvl(perform, &job, NULL, NULL, RB_NOGVL_INTR_FAIL);
    if (job.jump != 0) resume_jump(&job);
    if (job.is_done) return job.error;
    rb_thread_check_ints();
  }
}

lam_error* run_step(bool is_long, Step step, void* const* arguments) {
  lam_error* error = run_once(is_long, step, arguments);
  if (error == NULL || lam_error_kind(error) != LAM_ERROR_MEMORY) return error;
  lam_error_release(error);
  rb_gc();
  return run_once(is_long, step, arguments);
}
