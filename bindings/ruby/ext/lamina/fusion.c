/* Lamina.fuse. Within its block, calls give arrays that are *pending*: objects of the usual class
 * that hold an expression, and evaluate it when anything asks for their values.
 *
 * Ruby does not say which of them the block's code has dropped. So only those that the block
 * returns are evaluated at its end. The others stay pending until they are used or collected, or
 * until something that they read is about to be written. */
#include "binding.h"

/* The GVL guards all of this. The list may hold objects that are dead and not yet swept, so it
 * has their fields alone, and nothing that walks it allocates. */
static ArrayObject* pending;
static long pending_count;
static long fusing_count; /* blocks under way, in all fibers */

/* The fiber's state: nil, true within a block, or an Array of what an explained block has made. */
static VALUE fiber_state(void) {
  return rb_thread_local_aref(rb_thread_current(), rb_intern("__lamina_fusion__"));
}

static void set_fiber_state(VALUE state) {
  rb_thread_local_aset(rb_thread_current(), rb_intern("__lamina_fusion__"), state);
}

bool is_fusing(void) { return fusing_count > 0 && RTEST(fiber_state()); }

/* ---- Pending arrays ---- */

static void enlist(ArrayObject* fields) {
  fields->next = pending;
  fields->link = &pending;
  if (pending != NULL) pending->link = &fields->next;
  pending = fields;
  ++pending_count;
}

static void unlist(ArrayObject* fields) {
  if (fields->link == NULL) return;
  *fields->link = fields->next;
  if (fields->next != NULL) fields->next->link = fields->link;
  fields->link = NULL;
  --pending_count;
}

/* Gives an object its array, if the expression has one by now. */
static bool settle(ArrayObject* fields) {
  if (fields->array != NULL) return true;
  const lam_array* array = lam_expr_array(fields->expr);
  if (array == NULL) return false;
  lam_array_retain(array);
  fields->array = (lam_array*)array;
  if (!fields->base) count_bytes(fields);
  unlist(fields);
  return true;
}

const lam_expr* pending_in(VALUE object) {
  ArrayObject* fields = fields_of(object);
  /* A frozen one has to be evaluated, for its views to be read-only. */
  return fields->link == NULL || RB_OBJ_FROZEN_RAW(object) || settle(fields) ? NULL : fields->expr;
}

void adopt_expression(VALUE object, bool is_long) {
  ArrayObject* fields = fields_of(object);
  fields->is_long = is_long;
  if (!settle(fields)) enlist(fields);
  const VALUE state = fiber_state();
  if (RB_TYPE_P(state, T_ARRAY)) rb_ary_push(state, object);
}

void drop_expression(ArrayObject* fields) {
  unlist(fields);
  lam_expr_release(fields->expr);
  if (fields->failure != NULL) lam_error_release(fields->failure);
}

static lam_error* evaluate_step(void* const* a) { return lam_expr_evaluate(a[0], *(long*)a[1]); }

void evaluate_pending(ArrayObject* fields) {
  if (fields->failure != NULL) raise_error(fields->failure);
  if (settle(fields)) return;
  const long one = 1;
  RUN(fields->is_long, evaluate_step, &fields->expr, &one);
  settle(fields);
}

/* ---- Writes ---- */

/* Most pending arrays are steps that the program has dropped, and evaluating them for a write would
 * undo what fusion saved. So where they are large, the collector sorts them out first. These are
 * numbers of elements. The library may also evaluate arrays that do not read the target. */
static const double worth_collecting = 0x1p19;
static const double worth_collecting_unread = 0x1p24;
static const double worth_collecting_fully = 0x1p26;

void note_reader(VALUE object) { owner_of(object)->is_read = true; }

/* Of the pending arrays that have not yet outlived such a collection. */
static double doubtful_elements(void) {
  double total = 0;
  for (const ArrayObject* fields = pending; fields != NULL; fields = fields->next) {
    if (fields->is_wanted) continue;
    const int64_t count = element_count(lam_expr_ndim(fields->expr), lam_expr_shape(fields->expr));
    total += count >= 0 ? (double)count : fields->is_long ? worth_collecting : 0;
  }
  return total;
}

static void collect_if_worthwhile(ArrayObject* owner) {
  if (doubtful_elements() < (owner->is_read ? worth_collecting : worth_collecting_unread)) return;
  owner->is_read = false;
  rb_funcall(native_module, rb_intern("collect_young"), 0);
  if (doubtful_elements() >= worth_collecting_fully) rb_gc();
  for (ArrayObject* fields = pending; fields != NULL; fields = fields->next)
    fields->is_wanted = true;
}

static lam_error* readers_step(void* const* a) {
  return lam_expr_evaluate_readers(a[0], *(long*)a[1], a[2]);
}

/* An error in a reader is not the writer's. It is kept for whoever uses that array. */
static void set_failures_aside(const lam_array* target) {
  for (ArrayObject *fields = pending, *next; fields != NULL; fields = next) {
    next = fields->next;
    const lam_expr* expr = fields->expr;
    fields->failure = lam_expr_evaluate_readers(&expr, 1, target);
    if (fields->failure != NULL) unlist(fields);
  }
}

void before_write(VALUE object, const lam_array* target) {
  if (pending_count == 0) return;
  collect_if_worthwhile(owner_of(object));
  Scratch scratch = {0};
  lam_expr** exprs = scratch_exprs(&scratch, pending_count);
  long count = 0;
  bool is_long = false;
  for (const ArrayObject* fields = pending; fields != NULL; fields = fields->next) {
    lam_expr_retain(fields->expr);
    exprs[count++] = fields->expr;
    is_long |= fields->is_long;
  }
  lam_error* error = run_once(is_long, readers_step, ARGUMENTS(exprs, &count, target));
  scratch_end(&scratch);
  if (error != NULL) {
    lam_error_release(error);
    set_failures_aside(target);
  }
  for (ArrayObject *fields = pending, *next; fields != NULL; fields = next) {
    next = fields->next;
    settle(fields);
  }
}

/* ---- Blocks ---- */

static VALUE leave(VALUE outer) {
  --fusing_count;
  set_fiber_state(outer);
  return Qnil;
}

static VALUE fusing(VALUE module, VALUE state) {
  const VALUE outer = fiber_state();
  set_fiber_state(state);
  ++fusing_count;
  return rb_ensure(rb_yield, Qundef, leave, outer);
}

static VALUE is_within_block(VALUE module) { return is_fusing() ? Qtrue : Qfalse; }

/* New references to the expressions of some arrays: the pending ones, or the evaluated ones. */
static lam_expr** exprs_of(Scratch* scratch, VALUE objects, bool are_pending, long* count) {
  Check_Type(objects, T_ARRAY);
  lam_expr** exprs = scratch_exprs(scratch, RARRAY_LEN(objects));
  *count = 0;
  for (long i = 0; i < RARRAY_LEN(objects); ++i) {
    ArrayObject* fields = fields_of(RARRAY_AREF(objects, i));
    if (fields->expr == NULL || fields->failure != NULL || settle(fields) == are_pending) continue;
    lam_expr_retain(fields->expr);
    exprs[(*count)++] = fields->expr;
  }
  return exprs;
}

/* Evaluates a block's results together. One that it returns only by ending in an assignment is
 * left pending, since nothing is likely to want it. */
static VALUE evaluate(VALUE module, VALUE results) {
  Check_Type(results, T_ARRAY);
  const VALUE objects = rb_ary_new();
  bool is_long = false;
  for (long i = 0; i < RARRAY_LEN(results); ++i) {
    const VALUE object = RARRAY_AREF(results, i);
    if (fields_of(object)->is_stored) continue;
    is_long |= is_large(object);
    rb_ary_push(objects, object);
  }
  Scratch scratch = {0};
  long count = 0;
  lam_expr** exprs = exprs_of(&scratch, objects, true, &count);
  if (count > 0) RUN(is_long, evaluate_step, exprs, &count);
  scratch_end(&scratch);
  for (long i = 0; i < RARRAY_LEN(objects); ++i) array_in(RARRAY_AREF(objects, i));
  return Qnil;
}

static VALUE explain(VALUE module, VALUE results, VALUE others) {
  Scratch scratch = {0};
  long count = 0;
  long other_count = 0;
  lam_expr** returned = exprs_of(&scratch, results, false, &count);
  lam_expr** rest = exprs_of(&scratch, others, false, &other_count);
  lam_string* text = NULL;
  check(lam_expr_explain((const lam_expr* const*)returned, count, (const lam_expr* const*)rest,
                         other_count, &text));
  scratch_end(&scratch);
  return take_text(text);
}

void init_fusion(void) {
  rb_define_singleton_method(native_module, "fusing", fusing, 1);
  rb_define_singleton_method(native_module, "fusing?", is_within_block, 0);
  rb_define_singleton_method(native_module, "evaluate", evaluate, 1);
  rb_define_singleton_method(native_module, "explain", explain, 2);
}
