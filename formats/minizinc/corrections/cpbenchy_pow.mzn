% For y < 0, the language defines pow(x, y) as 1 div pow(x, -y). MiniZinc 2.6 gets that wrong, above all for x = -1.
function int: cpbenchy_pow(int: x, int: y) =
  if y >= 0 then pow(x, y) elseif abs(x) > 1 then 0 else 1 div pow(x, 2 - -y mod 2) endif;

function var int: cpbenchy_pow(var int: x, int: y) =
  if y >= 0 then pow(x, y) else cpbenchy_negative_pow(x, y) endif;

function var int: cpbenchy_pow(var int: x, var int: y) =
  if lb(y) >= 0 then pow(x, y)
  elseif ub(y) < 0 then cpbenchy_negative_pow(x, y)
  else let { constraint x != 0 \/ y >= 0 } in [pow(x, max(y, 0)), cpbenchy_reciprocal(x, y)][1 + bool2int(y < 0)] endif;

function float: cpbenchy_pow(float: x, float: y) = pow(x, y);

function var float: cpbenchy_pow(var float: x, var float: y) = pow(x, y);

% This stands for the ^ in -x^y, after the sign. MiniZinc 2.6 reads that as (-x)^y, and later versions as -(x^y).
test cpbenchy_sign_first(int: one) = -one^2 = 1;

function int: cpbenchy_signed_pow(int: x, int: y) =
  if cpbenchy_sign_first(1) then -cpbenchy_pow(-x, y) else cpbenchy_pow(x, y) endif;

function var int: cpbenchy_signed_pow(var int: x, int: y) =
  if cpbenchy_sign_first(1) then -cpbenchy_pow(-x, y) else cpbenchy_pow(x, y) endif;

function var int: cpbenchy_signed_pow(var int: x, var int: y) =
  if cpbenchy_sign_first(1) then -cpbenchy_pow(-x, y) else cpbenchy_pow(x, y) endif;

function float: cpbenchy_signed_pow(float: x, float: y) =
  if cpbenchy_sign_first(1) then -cpbenchy_pow(-x, y) else cpbenchy_pow(x, y) endif;

function var float: cpbenchy_signed_pow(var float: x, var float: y) =
  if cpbenchy_sign_first(1) then -cpbenchy_pow(-x, y) else cpbenchy_pow(x, y) endif;

function var int: cpbenchy_negative_pow(var int: x, var int: y) = let { constraint x != 0 } in cpbenchy_reciprocal(x, y);

function var int: cpbenchy_reciprocal(var int: x, var int: y) =
  bool2int(abs(x) = 1) - 2 * bool2int(x = -1 /\ y mod 2 != 0);
