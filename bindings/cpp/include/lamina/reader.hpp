// Walking the value of an array in C++. lamina/reader.h documents the events.
#pragma once

#include <memory>

#include "lamina/array.hpp"
#include "lamina/reader.h"

namespace lamina {

class Reader {
 public:
  explicit Reader(const Array& array, const lam_reader_options* options = nullptr) {
    lam_reader* reader = nullptr;
    check(lam_reader_new(array.get(), options, &reader));
    reader_.reset(reader);
  }

  /// The event is valid until the next call.
  const lam_event& next() {
    const lam_event* event = nullptr;
    check(lam_reader_next(reader_.get(), &event));
    return *event;
  }

 private:
  std::unique_ptr<lam_reader, Releaser<lam_reader_release>> reader_;
};

}  // namespace lamina
