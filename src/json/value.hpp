// JSON values that are always in canonical form: keys are unique and sorted, and numbers are normalised.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/result.hpp"
#include "json/number.hpp"

namespace sayso::json {

class Value;
struct Member;
struct NewMember;
using Array = std::vector<Value>;

// Members are kept in RFC 8785's order: by UTF-16 code unit.
class Object {
 public:
  Object();
  Object(std::initializer_list<NewMember> members);
  // Refuses a repeated key.
  [[nodiscard]] static Result<Object> from_members(std::vector<Member> members);

  Object(const Object& other);
  Object(Object&& other) noexcept;
  Object& operator=(const Object& other);
  Object& operator=(Object&& other) noexcept;
  ~Object();

  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] Value* find(std::string_view key);
  [[nodiscard]] bool contains(std::string_view key) const { return find(key) != nullptr; }
  // Adds the member, or replaces its value.
  void set(std::string_view key, Value value);
  // The same for each of the other's, and quicker than one by one.
  void merge(Object other);
  void erase(std::string_view key);

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] const Member* begin() const;
  [[nodiscard]] const Member* end() const;

  bool operator==(const Object& other) const;

 private:
  std::vector<Member> members_;
};

enum class Kind { null, boolean, number, string, array, object };

// "a string", "an object" and so on, for messages.
[[nodiscard]] std::string_view describe(Kind kind);

// Strings must be valid UTF-8. `parse` sees to that; whoever builds a value from other bytes checks them first.
class Value {
 public:
  Value();
  Value(std::nullptr_t) : Value() {}
  template <std::same_as<bool> Bool>
  Value(Bool truth) : data_(truth) {}
  template <std::signed_integral Integer>
  Value(Integer integer) : Value(Number(static_cast<std::int64_t>(integer))) {}
  template <std::unsigned_integral Integer>
    requires(!std::same_as<Integer, bool>)
  Value(Integer integer) : Value(Number(static_cast<std::uint64_t>(integer))) {}
  Value(Number number);
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  Value(Array items);
  Value(Object members);
  Value(const std::vector<std::string>& texts);
  // Null where there is nothing.
  template <class T>
  Value(const std::optional<T>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  [[nodiscard]] Kind kind() const { return static_cast<Kind>(data_.index()); }
  [[nodiscard]] bool is_null() const { return kind() == Kind::null; }

  // Each is null where the value is of another kind.
  [[nodiscard]] const bool* if_bool() const { return std::get_if<bool>(&data_); }
  [[nodiscard]] const Number* if_number() const { return std::get_if<Number>(&data_); }
  [[nodiscard]] const std::string* if_string() const { return std::get_if<std::string>(&data_); }
  [[nodiscard]] const Array* if_array() const { return std::get_if<Array>(&data_); }
  [[nodiscard]] const Object* if_object() const { return std::get_if<Object>(&data_); }
  [[nodiscard]] Object* if_object() { return std::get_if<Object>(&data_); }

  // For documents that we wrote ourselves. Each throws where the value is of another kind.
  [[nodiscard]] bool as_bool() const { return std::get<bool>(data_); }
  [[nodiscard]] std::int64_t as_int64() const { return std::get<Number>(data_).to_int64().value(); }
  [[nodiscard]] const std::string& as_string() const { return std::get<std::string>(data_); }
  [[nodiscard]] const Array& as_array() const { return std::get<Array>(data_); }
  [[nodiscard]] const Object& as_object() const { return std::get<Object>(data_); }
  [[nodiscard]] std::vector<std::string> as_strings() const;
  [[nodiscard]] std::optional<std::string> as_optional_string() const;

  // The member, or null where this is no object or lacks the key.
  [[nodiscard]] const Value& operator[](std::string_view key) const;

  // True when the canonical bytes are equal.
  bool operator==(const Value& other) const;

 private:
  std::variant<std::monostate, bool, Number, std::string, Array, Object> data_;
};

struct Member {
  std::string key;
  Value value;

  bool operator==(const Member&) const = default;
};

// A member in braces. It is mutable so that the value can be moved out of the initializer list.
struct NewMember {
  std::string_view key;
  mutable Value value;
};

// For documents that others wrote. What is absent, or of another kind, reads as null or as empty.
[[nodiscard]] const Value& member(const Object& object, std::string_view key);
[[nodiscard]] const Object& members_of(const Value& value);
[[nodiscard]] const Array& elements_of(const Value& value);
[[nodiscard]] const std::string& text_of(const Value& value);

inline std::size_t Object::size() const { return members_.size(); }
inline const Member* Object::begin() const { return members_.data(); }
inline const Member* Object::end() const { return members_.data() + members_.size(); }

}  // namespace sayso::json
