#!/usr/bin/env perl
# Translates preprocessed CUDA C++ on stdin to C++, and preserves the line numbers.
use strict;
use warnings;

my $literal = qr/"(?:[^"\\\n]|\\.)*+"|(?<!\w)'(?:[^'\\\n]|\\.)++'/;
my $parentheses = qr/(\((?:$literal|[^()"']++|'|(?-1))*+\))/;
my $brackets = qr/(\[(?:[^\[\]]++|(?-1))*+\])/;
my $braces = qr/(\{(?:$literal|[^{}"']++|'|(?-1))*+\})/;
my $skip_literal = qr/$literal(*SKIP)(*FAIL)/;
my $alignment = qr/\balignas\s*$parentheses|\b__attribute__\s*\(\(aligned$parentheses\)\)/;

# Separates variables by unused addresses, so that an overflow of one does not land in the next.
my $padding = '__attribute__((aligned(65536)))';

open my $ptx_header, '<', __FILE__ =~ s|[^/]*$|include/emulator/ptx.h|r or die "ptx.h: $!\n";
my %ptx_functions = map { /^inline \w+ (ptx_\w+)/ ? ($1 => 1) : () } <$ptx_header>;

sub get_newlines { return "\n" x ($_[0] =~ tr/\n//) }

# Returns the names in a declaration: ("a", "b") for "float a[8][8], b = 1".
sub get_declared_names {
  my ($declaration) = @_;
  $declaration =~ s/^#.*//mg;
  $declaration =~ s/$alignment|$braces|$brackets|$parentheses/ /g;
  1 while $declaration =~ s/<[^<>]*>/ /;
  return map { /(\w+)\s*(?:=|\z)/ } split /,/, $declaration;
}

sub rewrite_variable {
  my ($declaration) = @_;
  my $space = $declaration =~ /\b__(shared|constant|managed)__\b/ ? ucfirst $1 : 'Device';
  $declaration =~ s/\b__(?:shared|constant|managed|device)__\b|$alignment//g;
  my @names = get_declared_names($declaration);
  my $storage = '';
  if ($space eq 'Shared') {
    if ($declaration =~ s/\bextern\b//) {
      $declaration =~ s/\b$_(?=\s*\[\s*\])/${_}_emulated_type/ for @names;
      return "typedef $declaration;" . join '', map {
        " static const auto $_ = (::std::decay_t<${_}_emulated_type>)::emulator::dynamic_shared_memory;"
      } @names;
    }
    $declaration =~ s/\bstatic\b//;
    $storage = 'static';
  }
  return "$declaration;" if $declaration =~ /\bextern\b/;
  return "$padding $storage $declaration;" . join '', map {
    " const bool ${_}_is_registered ="
      . " ::emulator::register_variable(::emulator::MemorySpace::k$space, &$_, sizeof $_, \"$_\");"
  } @names;
}

# Wraps each for and while loop of a function's body in a LoopTracker, for the profile.
sub track_loops {
  my ($body) = @_;
  return $body if $body =~ /^#pragma (?:omp|GCC)/m;  # these must directly precede their loop
  return $body =~ s/$skip_literal|^\#.*(*SKIP)(*FAIL)|(?<header>\b(?:for|while)\s*$parentheses)(?!\s*;)
    /if (::emulator::LoopTracker emulator_loop; false); else $+{header} if (emulator_loop.begin_iteration(), false); else /gmrx;
}

# The body becomes a closure over the parameters, which each thread copies and calls.
sub rewrite_kernel {
  my ($signature, $body) = @_;
  my $bounds = '()';
  $signature =~ s/\b__launch_bounds__\s*$parentheses/get_newlines($bounds = $1)/e;
  $signature =~ s/\b__global__\b/__attribute__((noipa))/;
  return "$signature$body" if $body eq ';';
  $bounds =~ tr/\n/ /;
  return "$signature\{ ::emulator::bind_kernel(__func__, ::emulator::LaunchBounds$bounds,"
    . " [=]() mutable __attribute__((always_inline)) $body); }";
}

# An asm statement that consists of one instruction of ptx.h becomes a call.
sub rewrite_assembly {
  my ($statement) = @_;
  my ($template, $constraints) = $statement =~ /\A\(((?:\s*$literal)*)(.*)\)\z/s;
  my ($instruction, $operand_list) = $template =~ /\A[\s"{]*([\w.:]*)\s*(.*)/s;
  my $function = 'ptx_' . $instruction =~ tr/./_/r;
  my $code = "::emulator::exit_unsupported(\"inline PTX ($instruction)\")";
  if ($template =~ /\A\s*""\z/) {
    $code = '(void)0';
  } elsif ($ptx_functions{$function} && $operand_list =~ /\A%0,((?:%\d|[\d, ])*);"\z/) {
    my $arguments = $1;
    my @operands = $constraints =~ /"\s*$parentheses/g;
    $code = "$operands[0] = ::emulator::$function(" . $arguments =~ s/%(\d)/$operands[$1]/gr . ')';
  }
  return $code =~ tr/\n/ /r . get_newlines($statement);
}

sub rewrite_code {
  local ($_) = @_;
  my $specifiers = qr/(?:\b(?:extern|static|inline|volatile|const|constexpr|__device__)\s+|$alignment\s*)*/;
  my $initializer = qr/(?:$literal|$braces|[^;{}])*+/;
  # Unlike a function, a variable has no parameter list before its initializer or semicolon.
  my $declarator = qr/(?:$alignment|$brackets|(?!\boperator\b)[^;=(){}\[])++(?=[;={])/;
  s/$skip_literal|(?<code>$specifiers\b(?:__shared__\b|__(?:device|constant|managed)__\s+(?=\w)$declarator)$initializer);
   /rewrite_variable($+{code})/gex;
  s/$skip_literal|(?<signature>\b__(?:device|global)__\b(?:$parentheses|[^;{(])*+)(?<body>$braces)
   /"$+{signature}" . track_loops("$+{body}")/gex;
  s/$skip_literal|\b__device__\b|\b__noinline__(?=\s+\w)//g;
  s/$skip_literal|(?<signature>\b__(?:global|launch_bounds)__\b(?:$parentheses|[^;{(])*+)(?<body>;|$braces)
   /rewrite_kernel("$+{signature}", "$+{body}")/gex;
  # Some editors insert spaces between the angle brackets of a launch, which nvcc accepts.
  s/$skip_literal|\boperator\s*<<(*SKIP)(*FAIL)|<<\ *<(?<config>(?:$parentheses|[^;(])*?)>\ *>\ *>(?<arguments>\s*$parentheses)
   /$+{arguments}, ::emulator::launch_kernel($+{config})/gx;
  s/$skip_literal|\b(?:asm\s*(?:volatile|__volatile__)?|__asm__\s*(?:volatile|__volatile__))\s*(?<operands>$parentheses)
   /rewrite_assembly("$+{operands}")/gex;
  return $_;
}

# A line marker with flag 3 starts text from a system header, which is copied unchanged.
my ($code, $is_system_header) = ('', 0);
while (my $line = <STDIN>) {
  if ($line =~ /^# \d+ ".*"([ \d]*)$/) {
    $is_system_header = $1 =~ /3/;
    if ($is_system_header && $code ne '') {
      print rewrite_code($code);
      $code = '';
    }
  }
  if ($is_system_header) { print $line } else { $code .= $line }
}
print rewrite_code($code);
