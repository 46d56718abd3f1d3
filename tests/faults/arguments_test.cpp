// A right call of each C function that can fail, which says what its arguments are. Spoiler makes
// the wrong ones, and fails the test for a function that is not here.
#include <fcntl.h>
#include <unistd.h>

#include "faults/child.hpp"
#include "faults/spoil.hpp"
#include "lamina/builder.hpp"
#include "lamina/dlpack_structs.h"
#include "lamina/function.hpp"
#include "lamina/lamina.h"
#include "support/catch.hpp"
#include "support/literal.hpp"

using namespace lamina;
using namespace lamina::test;

namespace {

using enum Role;

#define CALL(function, ...) spoiler.call(#function, {__VA_ARGS__})

Argument count(int64_t number) { return {number, kCount}; }
Argument natural(int64_t number) { return {number, kNatural}; }
Argument any(int64_t number) { return {number, kAny}; }
Argument flags(int64_t known) { return {0, kFlags, known}; }
Argument optional(const void* pointer) { return {pointer, {}, kOptional}; }

/// Text and its size.
#define TEXT(literal) literal, count(sizeof(literal) - 1)
#define OPTIONS(options, ...) {&(options), {__VA_ARGS__}, kOptional}

void call_type_readers(Spoiler& spoiler) {
  const Type matrix("2 * 3 * int8");
  const Type signature("N * int8 -> N * int8");
  const Type row("3 * int8");
  const lam_type* type = matrix.get();
  const lam_type* input = row.get();
  const lam_type* output = row.get();
  const std::string stored = matrix.serialize();
  auto applying = default_options<lam_apply_options>();
  applying.outputs = &output;
  applying.output_count = 1;

  CALL(lam_string_new, TEXT("text"), kOut);
  CALL(lam_type_parse, TEXT("int8"), kOut);
  CALL(lam_type_print, type, {0, kChoice, LAM_STYLE_TREE}, kOut);
  CALL(lam_type_shape, type, kOut);
  CALL(lam_type_strides, type, kOut);
  CALL(lam_type_apply, signature.get(), {&input, {input}}, count(1),
       OPTIONS(applying, applying.outputs, output, {applying.output_count, kCount}), kOut);
  CALL(lam_type_from_format, TEXT("i"), kOut);
  CALL(lam_type_from_buffer_format, TEXT("i"), {4, kIndex}, kOut);
  CALL(lam_type_to_format, type, kOut);
  CALL(lam_type_to_nbformat, signature.get(), kOut, kOut);
  CALL(lam_type_match, type, type, kOut);
  CALL(lam_type_unify, type, type, kOut);
  CALL(lam_type_serialize, type, kOut);
  CALL(lam_type_deserialize, stored.data(), count(std::ssize(stored)), kOut);
}

void call_type_makers(Spoiler& spoiler) {
  const Type row("3 * int8");
  const Type pattern("N * int8");
  const lam_type* item = lam_type_primitive(LAM_TAG_INT16, 0);
  const lam_type* result = item;
  lam_level level{LAM_LEVEL_TEXT, 0, 0, "a", 1};
  lam_member member{item, "a", 1, 0, 0};
  int64_t offsets[] = {0, 2};
  auto layout = default_options<lam_struct_options>();
  auto placed = layout;
  placed.offsets = offsets;

  CALL(lam_type_with_optional, item, any(1), kOut);
  CALL(lam_type_new_char, {LAM_ENCODING_UTF32, kChoice, LAM_ENCODING_UCS2}, kOut);
  CALL(lam_type_new_fixed_string, natural(2), {LAM_ENCODING_UTF16, kChoice, LAM_ENCODING_UCS2},
       kOut);
  CALL(lam_type_new_fixed_bytes, natural(8), count(4), kOut);
  CALL(lam_type_new_bytes, count(4), kOut);
  CALL(lam_type_new_categorical,
       {&level, {{level.kind, kChoice, LAM_LEVEL_TEXT}, level.text, {level.size, kCount}}},
       count(1), kOut);
  CALL(lam_type_new_tuple, {&member, {member.type, {member.align, kCount}, {member.pack, kCount}}},
       count(1),
       OPTIONS(layout, {layout.align, kCount}, {layout.pack, kCount}, {layout.size, kNatural}),
       kOut);
  CALL(lam_type_new_record, {&member, {member.type, member.name, {member.name_size, kCount}}},
       count(1), OPTIONS(placed, {offsets[0], kLimit}), kOut);
  CALL(lam_type_new_union, {&member, {member.type, member.name, {member.name_size, kCount}}},
       count(1), kOut);
  CALL(lam_type_new_ref, item, kOut);
  CALL(lam_type_new_constructor, TEXT("Name"), item, kOut);
  CALL(lam_type_new_fixed, natural(2), {&offsets[1], {{offsets[1], kIndex}}, kOptional}, item,
       kOut);
  CALL(lam_type_new_var, {offsets, {{offsets[1], kCount}}, kOptional}, count(2), item, kOut);
  CALL(lam_type_new_array, item, kOut);
  CALL(lam_type_new_fortran, row.get(), kOut);
  CALL(lam_type_at, row.get(), count(1), optional(item), kOut);
  CALL(lam_type_new_variable, TEXT("T"), kOut);
  CALL(lam_type_new_symbolic, TEXT("N"), item, kOut);
  CALL(lam_type_new_ellipsis, {LAM_TAG_ELLIPSIS_DIM, kChoice, LAM_TAG_ARRAY_ELLIPSIS_DIM},
       TEXT("Dims"), item, kOut);
  CALL(lam_type_new_demand, {LAM_TYPE_DEMANDS_C, kChoice, LAM_TYPE_DEMANDS_F}, pattern.get(), kOut);
  CALL(lam_type_new_signature, {&item, {item}}, count(1), {&result, {result}}, count(1), kOut);
  CALL(lam_type_new_module, TEXT("Name"), item, kOut);
  CALL(lam_typedef, TEXT("numbers"), pattern.get());
  CALL(lam_type_instantiate, TEXT("numbers"), optional(row.get()), kOut);
}

void call_makers(Spoiler& spoiler) {
  const lam_type* const dtype = lam_type_primitive(LAM_TAG_INT16, 0);
  const Type type("2 * 3 * int16");
  const Block block = Block::allocate(64, LAM_BLOCK_ZEROED);
  int64_t shape[] = {2, 3};
  int64_t strides[] = {6, 2};
  lam_place place{block.get(), 0, strides};
  lam_allocator allocator{sizeof allocator,
                          [](void*, size_t size, size_t align) {
                            return ::operator new(size, std::align_val_t{align}, std::nothrow);
                          },
                          [](void*, void* data, size_t, size_t align) {
                            ::operator delete(data, std::align_val_t{align});
                          },
                          nullptr};
  auto making = default_options<lam_array_options>();
  const Argument none = optional(nullptr);

  CALL(lam_block_new, natural(8), flags(LAM_BLOCK_READONLY | LAM_BLOCK_ZEROED),
       OPTIONS(allocator, allocator.allocate, allocator.deallocate), kOut);
  CALL(lam_block_new_on, none, natural(8), flags(LAM_BLOCK_READONLY | LAM_BLOCK_ZEROED), kOut);
  CALL(lam_block_wrap, shape, natural(8), flags(LAM_BLOCK_READONLY), none, none, kOut);
  CALL(lam_block_wrap_on, none, shape, natural(8), flags(LAM_BLOCK_READONLY), none, none, kOut);
  CALL(lam_array_empty, type.get(),
       OPTIONS(making, {making.order, kChoice, LAM_ORDER_F},
               {making.storage, kChoice, LAM_STORAGE_COLUMNS}),
       kOut);
  CALL(lam_array_new, dtype, count(2), {shape, {{shape[0], kCount}}},
       OPTIONS(making, {making.order, kChoice, LAM_ORDER_F},
               {making.storage, kChoice, LAM_STORAGE_COLUMNS}),
       kOut);
  CALL(lam_array_wrap, dtype, count(2), {shape, {{shape[0], kCount}}},
       {&place,
        {place.block, {place.offset, kCount}, {place.strides, kOptional}, {strides[0], kCount}}},
       kOut);
  CALL(lam_array_wrap_type, type.get(), block.get(), count(0), kOut);
  CALL(lam_strided_copy, count(2), {shape, {{shape[0], kCount}}}, dtype, block.data(), strides,
       dtype, block.data() + 32, strides);
}

void call_builders(Spoiler& spoiler) {
  const Array target = array("[1, 2]");
  const int64_t integer = 1;
  const double real = 1;
  Builder owner;
  Builder other;
  record("[1, 2]", other);
  lam_builder* const builder = owner.get();
  auto building = default_options<lam_build_options>();

  CALL(lam_builder_new, kOut);
  CALL(lam_builder_finish, other.get(),
       OPTIONS(building, {building.storage, kChoice, LAM_STORAGE_COLUMNS},
               {building.max_values, kNatural}),
       kOut);
  CALL(lam_builder_assign, other.get(), target.get());
  CALL(lam_builder_begin_record, builder);
  CALL(lam_builder_field, builder, TEXT("name"));
  CALL(lam_builder_begin_tuple, builder);
  CALL(lam_builder_begin_list, builder);
  CALL(lam_builder_add_missing, builder);
  CALL(lam_builder_add_bool, builder, any(1));
  CALL(lam_builder_add_int, builder, any(1));
  CALL(lam_builder_add_uint, builder, any(1));
  CALL(lam_builder_add_big_int, builder, any(1));
  CALL(lam_builder_add_float, builder, any(1));
  CALL(lam_builder_add_complex, builder, any(1), any(1));
  CALL(lam_builder_add_string, builder, TEXT("text"));
  CALL(lam_builder_add_bytes, builder, TEXT("bytes"));
  CALL(lam_builder_add_ints, builder, &integer, count(1));
  CALL(lam_builder_add_floats, builder, &real, count(1));
  CALL(lam_builder_add_array, builder, target.get());
  CALL(lam_builder_splice, builder, other.get());
  CALL(lam_builder_end, builder);
}

void call_arrays(Spoiler& spoiler) {
  const Array matrix = array("[[1, 2, 3], [4, 5, 6]]");
  const Array table = array(R"([{"a": 1}])");
  const lam_array* const x = matrix.get();
  int64_t shape[] = {2, 3};
  int32_t axes[] = {0, 1};
  lam_key index = Key(0);
  lam_key slice = Key(Slice{0, 1, 1});
  lam_key name = Key("a");
  auto copying = default_options<lam_copy_options>();
  auto printing = default_options<lam_print_options>();
  auto showing = default_options<lam_preview_options>();
  auto reading = default_options<lam_reader_options>();
  lam_reader* reader = nullptr;
  check(lam_reader_new(x, nullptr, &reader));

  CALL(lam_array_type, x, kOut);
  CALL(lam_array_pattern, x, kOut);
  CALL(lam_array_length, x, kOut);
  CALL(lam_array_copy, x,
       OPTIONS(copying, {copying.order, kChoice, LAM_ORDER_F},
               {copying.storage, kChoice, LAM_STORAGE_COLUMNS}),
       kOut);
  CALL(lam_array_assign, x, x);
  CALL(lam_array_equal, x, x, flags(LAM_EQUAL_STRICT | LAM_EQUAL_MISSING | LAM_EQUAL_NAN), kOut);
  CALL(lam_array_print, x,
       OPTIONS(printing, {printing.dialect, kChoice, LAM_DIALECT_PYTHON}, {printing.limit, kLimit},
               {printing.width, kNatural}),
       kOut);
  CALL(lam_array_preview, x,
       OPTIONS(showing, {showing.form, kChoice, LAM_PREVIEW_HTML},
               {showing.dialect, kChoice, LAM_DIALECT_PYTHON}, {showing.rows, kLimit},
               {showing.columns, kLimit}, {showing.cell_width, kLimit}, {showing.width, kLimit}),
       kOut);
  CALL(lam_reader_new, x, OPTIONS(reading, {reading.head, kNatural}, {reading.tail, kNatural}),
       kOut);
  CALL(lam_reader_next, reader, kOut);
  lam_reader_release(reader);

  CALL(lam_array_index, x, {&index, {{index.kind, kChoice, LAM_KEY_FIELD}, {index.start, kIndex}}},
       count(1), kOut);
  CALL(lam_array_index, x, {&slice, {{slice.start, kAny}, {slice.stop, kAny}, {slice.step, kAny}}},
       count(1), kOut);
  CALL(lam_array_index, table.get(), {&name, {name.name, {name.name_size, kCount}}}, count(1),
       kOut);
  CALL(lam_array_select_fields, table.get(),
       {&name, {{name.kind, kChoice, LAM_KEY_FIELD}, name.name, {name.name_size, kCount}}},
       count(1), kOut);
  CALL(lam_array_transpose, x, {axes, {{axes[0], kIndex}}, kOptional}, count(2), kOut);
  CALL(lam_array_flip, x, {axes, {{axes[0], kIndex}}, kOptional}, count(2), kOut);
  CALL(lam_array_squeeze, table.get(), {axes, {{axes[0], kIndex}}, kOptional}, count(1), kOut);
  CALL(lam_array_reshape, x, count(2), {shape, {{shape[0], kIndex}}},
       flags(LAM_RESHAPE_MAY_COPY | LAM_RESHAPE_FORTRAN), kOut);
  CALL(lam_array_broadcast, x, count(2), {shape, {{shape[0], kCount}}}, kOut);
  CALL(lam_array_split, x, {0, kIndex}, count(2), kOut);
  CALL(lam_array_readonly, x, kOut);
}

void call_parts(Spoiler& spoiler) {
  const Array values = array("[1, 2]");
  const Array offsets = array("[0, 2]");
  const Array rows = array("[[1], [2, null]]");
  const Array tags = array("[0, 0]", "2 * uint8");
  const Array unions = array(R"([("A", 1)])", "1 * [A of int8]");
  const Array meters = array("1", "Meters(int64)");
  const Block zeros = Block::allocate(32, LAM_BLOCK_ZEROED | LAM_BLOCK_READONLY);
  const lam_block* block = zeros.get();
  const lam_array* column = values.get();
  const char* name = "A";
  size_t size = 1;
  int64_t length = 2;
  lam_place bits{block, 0, nullptr};
  lam_place slots{block, 0, nullptr};

  CALL(lam_array_plain, column, kMaybeOut, kOut);
  CALL(lam_array_validity, column, kOut, kOut);
  CALL(lam_array_with_validity, column, {&bits, {bits.block, {bits.offset, kCount}}}, kOut);
  CALL(lam_array_without_validity, column, kOut);
  CALL(lam_array_unnest, rows.get(), flags(LAM_UNNEST_KEEP_HIDDEN), kOut, kOut);
  CALL(lam_array_nest, offsets.get(), column, kOut);
  CALL(lam_array_from_columns, count(1), {&length, {{length, kCount}}}, {&column, {column}},
       {&name, {name}, kOptional}, {&size, {{size, kCount}}}, count(1), kOut);
  CALL(lam_array_from_members, tags.get(), {&column, {column}}, {&name, {name}},
       {&size, {{size, kCount}}}, count(1), kOut);
  CALL(lam_array_tags, unions.get(), kOut);
  CALL(lam_array_member, unions.get(), {0, kIndex}, kOut);
  CALL(lam_array_content, meters.get(), kOut);
  CALL(lam_array_from_content, column, lam_array_dtype(meters.get()), kOut);
  CALL(lam_array_from_slots, lam_type_primitive(LAM_TAG_STRING, 0), count(2),
       {&slots, {slots.block, {slots.offset, kCount}}},
       {&bits, {bits.block, {bits.offset, kCount}}, kOptional}, {&block, {{block, kOptional}}},
       count(1), flags(LAM_SLOTS_TRUSTED), kOut);
}

void call_exchange(Spoiler& spoiler) {
  const Array values = array("[1, 2]");
  const lam_array* const x = values.get();
  const void* buffers[] = {nullptr, values.data()};
  constexpr auto kRelease = [](auto* own) { own->release = nullptr; };
  static ArrowSchema schema{"l", "", nullptr, 0, 0, nullptr, nullptr, kRelease, nullptr};
  ArrowArray data{2, 0, 0, 2, 0, buffers, nullptr, nullptr, kRelease, nullptr};
  ArrowArrayStream stream{[](ArrowArrayStream*, ArrowSchema* out) { return *out = schema, 0; },
                          [](ArrowArrayStream*, ArrowArray* out) { return *out = {}, 0; }, nullptr,
                          kRelease, nullptr};
  auto importing = default_options<lam_arrow_import_options>();
  auto exporting = default_options<lam_arrow_export_options>();
  auto lending = default_options<lam_dlpack_export_options>();
  int64_t length = 2;
  DLManagedTensor legacy{
      {values.data(), {kDLCPU, 0}, 1, {kDLInt, 64, 1}, &length, nullptr, 0}, nullptr, nullptr};
  DLManagedTensorVersioned versioned{{1, 0}, nullptr, nullptr, 0, legacy.dl_tensor};
  DLTensor& tensor = versioned.dl_tensor;

  CALL(lam_array_from_arrow,
       {&schema, {schema.format, schema.release, {schema.n_children, kCount}}},
       {&data,
        {{data.length, kCount},
         {data.offset, kCount},
         {data.n_buffers, kCount},
         {data.n_children, kCount},
         data.buffers,
         buffers[1],
         data.release}},
       OPTIONS(importing, {importing.optional, kChoice, LAM_ARROW_OPTIONAL_IF_NULLABLE}), kOut);
  CALL(lam_array_from_arrow_stream, {&stream, {stream.get_schema, stream.get_next, stream.release}},
       OPTIONS(importing, {importing.optional, kChoice, LAM_ARROW_OPTIONAL_IF_NULLABLE}), kOut);
  CALL(lam_array_to_arrow, x, OPTIONS(exporting, {exporting.text, kChoice, LAM_ARROW_TEXT_VIEW}),
       kMaybeOut, kMaybeOut);
  CALL(lam_array_to_arrow_stream, x,
       OPTIONS(exporting, {exporting.text, kChoice, LAM_ARROW_TEXT_VIEW}), kOut);
  CALL(lam_array_from_dlpack,
       {&versioned, {tensor.data, tensor.shape, {tensor.ndim, kCount}, {length, kCount}}}, kOut);
  CALL(lam_array_from_dlpack_legacy, &legacy, kOut);
  CALL(lam_array_to_dlpack, x,
       OPTIONS(lending, {lending.copy, kChoice, LAM_DLPACK_COPY_ALWAYS}, {lending.stream, kAny}),
       kOut);
  CALL(lam_array_to_dlpack_legacy, x,
       OPTIONS(lending, {lending.copy, kChoice, LAM_DLPACK_COPY_ALWAYS}), kOut);
}

void call_files(Spoiler& spoiler) {
  const Array values = array(R"([{"a": 1}])");
  const Block block = Block::wrap("a\n1\n", 4);
  const char* const path = "tests/exchange/version1.lam";
  const int source = open("/dev/null", O_RDONLY);
  const int sink = open("/dev/null", O_WRONLY);
  lam_setting setting{"delimiter", ";"};
  auto stored = default_options<lam_file_options>();
  auto unmarked = stored;  // an empty file, which says nothing of its format
  unmarked.format = "jsonl";
  auto csv = stored;
  csv.format = "csv";
  csv.settings = &setting;
  csv.setting_count = 1;

  CALL(lam_load, path, OPTIONS(stored), kOut);
  CALL(lam_load_fd, count(source), OPTIONS(unmarked), kOut);
  CALL(lam_load_block, block.get(),
       OPTIONS(csv, csv.settings, {csv.setting_count, kCount}, setting.name, setting.value), kOut);
  CALL(lam_save, "/dev/null", values.get(), &csv);
  CALL(lam_save_fd, count(sink), values.get(), &csv);
  CALL(lam_save_block, values.get(),
       OPTIONS(csv, csv.settings, {csv.setting_count, kCount}, setting.name, setting.value), kOut);
  close(source);
  close(sink);
}

void call_runtime(Spoiler& spoiler) {
  const Array values = array("[1, 2]");
  const Argument none = optional(nullptr);
  const lam_task task = [](void*, int64_t index) {
    return index < 2 ? nullptr : lam_error_new(LAM_ERROR_INDEX, 0, -1, "enough", 6);
  };
  lam_timestamp* moment = nullptr;
  check(lam_timestamp_new(nullptr, &moment));
  auto usage = default_options<lam_device_usage>();

  CALL(lam_check_environment);
  CALL(lam_interrupt_poll);
  CALL(lam_set_thread_limit, count(2));
  CALL(lam_parallel_for, natural(2), any(0), task, none);
  CALL(lam_set_simd_target, TEXT("baseline"));
  CALL(lam_set_cache_limit, natural(0));
  CALL(lam_device_find, TEXT("cpu"), kOut);
  spoiler.call_in_vain("lam_device_locate", {TEXT("cuda"), none, kOut});
  spoiler.call_in_vain("lam_device_read_usage", {none, &usage});
  CALL(lam_array_to_device, values.get(), none, kOut);
  CALL(lam_device_synchronize, none);
  CALL(lam_device_run_after, none, none);
  CALL(lam_device_run_before, none, none);
  CALL(lam_device_trim, none);
  CALL(lam_timestamp_new, none, kOut);
  CALL(lam_timestamp_seconds, moment, moment, kOut);
  lam_timestamp_release(moment);
}

void call_functions(Spoiler& spoiler) {
  const Array values = array("[1, 2]");
  const Array indices = array("[1, 0]");
  const Argument none = optional(nullptr);
  const lam_array* item = values.get();
  const int64_t axis = 0;
  lam_value x = Value(values);
  lam_value list{LAM_VALUE_ARRAYS, &item, 1, 0, 0, 0};
  lam_named axes = Named("axis", Value::ints({&axis, 1}));
  lam_named type = Named("dtype", "float32");
  lam_named bound = Named("x", values);
  auto evaluating = default_options<lam_eval_options>();

  CALL(lam_table_find, none, TEXT("sum"), kOut);
  for (const char* const entry : {"lam_function_call", "lam_expr_call"}) {
    for (lam_named* const named : {&axes, &type}) {
      spoiler.call(entry, {Function("sum").get(),
                           {&x, {{x.kind, kChoice, LAM_VALUE_EXPR}, x.data}},
                           count(1),
                           {named,
                            {named->name,
                             {named->name_size, kCount},
                             {named->value.kind, kChoice, LAM_VALUE_EXPR},
                             named->value.data,
                             {named->value.size, kCount}}},
                           count(1),
                           kOut,
                           count(1),
                           kMaybeOut});
    }
    spoiler.call(entry, {Function("concat").get(),
                         {&list, {list.data, {list.size, kCount}, item}},
                         count(1),
                         none,
                         count(0),
                         kOut,
                         count(1),
                         kMaybeOut});
  }
  CALL(lam_call, TEXT("sum"), &x, count(1), &axes, count(1), kOut);
  CALL(lam_eval_check, TEXT("x + 1"));
  for (const char* const entry : {"lam_eval", "lam_eval_explain"}) {
    spoiler.call(entry, {TEXT("x + 1"),
                         {&bound,
                          {bound.name,
                           {bound.name_size, kCount},
                           {bound.value.kind, kChoice, LAM_VALUE_EXPR},
                           bound.value.data}},
                         count(1),
                         OPTIONS(evaluating),
                         kOut});
  }
  for (const lam_value& value : {list, axes.value, type.value}) {
    bound.value = value;
    CALL(lam_eval, TEXT("x"), {&bound, {bound.value.data, {bound.value.size, kCount}}}, count(1),
         OPTIONS(evaluating), kOut);
  }

  lam_selector key[] = {{{}, indices.get()}, {Key(new_axis), nullptr}};
  lam_key& plain = key[1].key;
  Builder one;
  one.add(1);
  CALL(lam_select, item, {key, {{plain.kind, kChoice, LAM_KEY_FIELD}}}, count(2), kOut);
  CALL(lam_select_assign, item, {key, {{plain.kind, kChoice, LAM_KEY_FIELD}}}, count(2),
       values[0].get());
  CALL(lam_select_assign_recorded, item, {key, {{plain.kind, kChoice, LAM_KEY_FIELD}}}, count(2),
       one.get());

  const lam_value operand = Value(values);
  lam_expr* expr = nullptr;
  check(lam_expr_call(Function("negative").get(), &operand, 1, nullptr, 0, &expr, 1, nullptr));
  lam_value pending{LAM_VALUE_EXPR, expr, 0, 0, 0, 0};
  lam_expr* other = expr;
  lam_key index = Key(0);
  CALL(lam_expr_of, item, kOut);
  CALL(lam_expr_call, Function("abs").get(), {&pending, {pending.data}}, count(1), none, count(0),
       kOut, count(1), kMaybeOut);
  CALL(lam_expr_index, expr,
       {&index, {{index.kind, kChoice, LAM_KEY_FIELD}, {index.start, kIndex}}}, count(1), kOut);
  CALL(lam_expr_store, expr, indices.get(), kMaybeOut);
  CALL(lam_expr_evaluate_readers, {&expr, {expr}}, count(1), item);
  CALL(lam_expr_evaluate, {&expr, {expr}}, count(1));
  CALL(lam_expr_explain, {&expr, {expr}}, count(1), {&other, {other}}, count(1), kOut);
  lam_expr_release(expr);
}

void call_tables(Spoiler& spoiler) {
  lam_table* table = nullptr;
  check(lam_table_new(0, &table));
  lam_value identity = Value(0);
  auto kernel = default_options<lam_kernel>();
  kernel.name = "mine";
  kernel.signature = "... * int8, ... * int8 -> ... * int8";
  kernel.element = [](void*, void* const*, int64_t) -> lam_error* { return nullptr; };
  kernel.identity = &identity;

  CALL(lam_table_new, flags(LAM_TABLE_BUILTINS), kOut);
  CALL(lam_table_add_kernel, optional(table),
       {&kernel,
        {kernel.name,
         kernel.signature,
         kernel.element,
         {kernel.flags, kFlags, LAM_KERNEL_THREAD_SAFE | LAM_KERNEL_NEVER_FAILS},
         {identity.kind, kChoice, LAM_VALUE_EXPR}}});
  CALL(lam_table_load_plugin, optional(table), EXAMPLE_PLUGIN);
  lam_table_release(table);
}

}  // namespace

TEST_CASE("every C function refuses wrong arguments") {
  const auto call_all = [] {
    Spoiler spoiler;
    for (const auto group :
         {call_type_readers, call_type_makers, call_makers, call_builders, call_arrays, call_parts,
          call_exchange, call_files, call_runtime, call_functions, call_tables}) {
      group(spoiler);
    }
    spoiler.finish();
  };
  CHECK(faults_in("calls of C functions", call_all) == "");
}
